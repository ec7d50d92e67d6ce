"""The story that `make fixtures` tells, in which each feature meets what the others have stored."""

from tests.compatibility.make import story_settings, tell_story
from tests.compatibility.releases import Release
from tests.support.shell import Shell


def test_the_next_release_can_write_its_fixtures_and_their_bundle_verifies(tmp_path):
    release = Release(tmp_path)
    tell_story(release, story_settings(release))
    [log] = Shell(tmp_path / "auditor", {}).json("audit", "verify", tmp_path / "bundle.zip", *release.trust)["logs"]
    assert (log["failures"], log["warnings"]) == ([], [])
    assert all(log[counted] for counted in ("runs", "checks", "conversations", "effects", "erased_count"))
