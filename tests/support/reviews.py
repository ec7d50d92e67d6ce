"""Steps that the tests of Reviews share."""

from base64 import b64encode

REVIEWS = "/controls/C-1/reviews"


def attachment(name="sign-off.pdf", data=b"%PDF Signed \x00\xff"):
    return {"name": name, "data": b64encode(data).decode()}


def applied_run(org, code="AT-1"):
    """A run that has ended and had its effect, with no worker about."""
    org.perform_only(run := org.request(code))
    org.enforce(run)
    return run


def failed_run(org):
    return applied_run(org, org.add_test())


def observed(org, kind):
    return [one["message"] for one in org.owner.items(f"/observations?kind={kind}")]
