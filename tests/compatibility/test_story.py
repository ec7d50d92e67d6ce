"""The story that `make fixtures` tells, in which each feature meets what the others have stored."""

from domain.event_catalog import EVENT_TYPES
from tests.compatibility.make import story_settings, tell_story
from tests.compatibility.releases import Release
from tests.support.shell import Shell


def test_the_next_releases_fixtures_hold_each_type_of_event_and_their_bundle_verifies(tmp_path):
    release = Release(tmp_path)
    tell_story(release, story_settings(release))
    assert EVENT_TYPES.keys() - release.event_types == set(), "add a step to story.py that stores these"
    [log] = Shell(tmp_path / "auditor", {}).json("audit", "verify", tmp_path / "bundle.zip", *release.trust)["logs"]
    assert (log["failures"], log["warnings"]) == ([], [])
    assert all(log[counted] for counted in ("runs", "checks", "conversations", "effects", "erased_count"))
