"""A file that is attached to a Review's request."""

from uuid import UUID

from domain.shared.event import Frozen, Reference


class Attachment(Frozen):
    content: Reference
    label: Reference
    """Its `AttachmentLabel`. A file's name can be personal, so the log does not hold it."""
    size: int


class AttachmentLabel(Frozen):
    """With the Review and number inside, no two attachments share an entry in the vault, so one can be erased alone."""

    review: UUID
    number: int
    name: str
