"""The installation's keys. They live in a file, outside every database."""

import base64
import hashlib
import hmac
import os
import secrets
from pathlib import Path
from typing import Literal
from uuid import UUID, uuid4

from pydantic import Field, ValidationError

from domain.errors import Invalid
from domain.event import Frozen

_GET_IT = "Every process of one store needs the same file (TIEOUT_KEYS_FILE). Restore it from a backup, or copy it."

Purpose = Literal["log", "vault", "fingerprint", "checkpoint"]


class Keys(Frozen):
    """Oldest first. The newest seals what is written now, and the others still open what they sealed."""

    version: Literal[1] = 1
    installation: UUID
    secrets: dict[str, str] = Field(min_length=1, repr=False)

    @property
    def first(self) -> str:
        return next(iter(self.secrets))

    @property
    def current(self) -> str:
        return next(reversed(self.secrets))

    def derive(self, key_id: str, purpose: Purpose) -> bytes:
        if key_id not in self.secrets:
            raise Invalid(f"This store was written with the key {key_id}, which the keys file does not hold.")
        return hmac.digest(base64.b64decode(self.secrets[key_id]), f"tieout {purpose}".encode(), hashlib.sha256)


def read_keys(path: Path) -> Keys:
    try:
        return Keys.model_validate_json(path.read_bytes())
    except OSError as error:
        raise Invalid(f"The keys file {path} cannot be read: {error.strerror}. {_GET_IT}") from None
    except ValidationError:
        raise Invalid(f"The keys file {path} is damaged. Restore it from a backup.") from None


def create_keys(path: Path) -> None:
    """Never replaces a file, and never leaves half of one."""
    keys = Keys(installation=uuid4(), secrets={secrets.token_hex(4): base64.b64encode(os.urandom(32)).decode()})
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{uuid4().hex}")
    with open(draft, "x", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(keys.model_dump_json(indent=2) + "\n")
        file.flush()
        os.fsync(file.fileno())
    try:
        os.link(draft, path)
    except FileExistsError:
        pass
    except OSError:  # A file system without hard links.
        if not path.exists():
            draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
