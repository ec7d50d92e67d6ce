"""The tidier: what no event refers to goes, and so does what has outlived its retention period."""

import logging

from application.erasure import apply_retention
from application.organizations import all_organizations
from application.ports import Services
from application.tidying import sweep_orphans
from application.work import Actor, execute
from domain.errors import Tampered

logger = logging.getLogger(__name__)


def tidy(services: Services) -> int:
    for organization in all_organizations(services):
        try:
            while execute(services, Actor(organization), apply_retention):
                pass
        except Tampered as tampered:
            logger.error("Nothing of the organization %s expires: %s", organization, tampered)
    return sweep_orphans(services)
