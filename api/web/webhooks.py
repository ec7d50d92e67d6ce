"""Webhooks."""

from api.web.forms import Form
from api.web.page import Done, Values, page
from api.web.visit import Visit
from application import webhooks


def _secret(made: webhooks.WebhookWithSecret) -> Values:
    return {"about": f"The secret that signs what is sent to {made.url}.", "secret": made.secret}


@page("/organization/webhooks", "webhooks")
def list_webhooks(visit: Visit) -> Values:
    return {"webhooks": visit(webhooks.list_webhooks, visit.window)}


@list_webhooks.action
def add_webhook(visit: Visit, form: Form) -> Values:
    return _secret(visit(webhooks.add_webhook, form.read(webhooks.NewWebhook)))


@page("/organization/webhooks/{webhook:uuid}", "webhook")
def webhook(visit: Visit) -> Values:
    found = visit(webhooks.get_webhook, visit["webhook"])
    return {"webhook": found, "attempts": visit(webhooks.list_deliveries, found.id, visit.window)}


@webhook.action
def edit_webhook(visit: Visit, form: Form) -> Done:
    visit(webhooks.edit_webhook, visit["webhook"], form.read(webhooks.WebhookEdit), form.expected)
    return Done("The webhook is saved.")


@webhook.action
def rotate_secret(visit: Visit, form: Form) -> Values:
    return _secret(visit(webhooks.rotate_secret, visit["webhook"]))


@webhook.action
def redeliver(visit: Visit, form: Form) -> Done:
    visit(webhooks.redeliver, visit["webhook"], form.read(webhooks.Redelivery))
    return Done("The events are being sent again.")


@webhook.action
def remove_webhook(visit: Visit, form: Form) -> Done:
    visit(webhooks.remove_webhook, visit["webhook"])
    return Done("The webhook is removed.", "/organization/webhooks")
