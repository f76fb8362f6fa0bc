"""The Celery application and its one task."""
from celery import Celery
from django.apps import apps

app = Celery("orders")
app.config_from_object("django.conf:settings", namespace="CELERY")


@app.task
def write_invoice(order_id: int) -> None:
    """Running it twice does no harm, which matters because Celery repeats an interrupted task."""
    # The worker imports this module before it sets Django up, so models are looked up late.
    order = apps.get_model("orders.Order").objects.get(id=order_id)
    text = f"Invoice for {order.item}: EUR {order.cents / 100:.2f}"
    apps.get_model("orders.Invoice").objects.get_or_create(order=order, defaults={"text": text})
