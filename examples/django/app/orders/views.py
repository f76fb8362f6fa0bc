"""A JSON API without accounts. Whoever has an order's signed link may read it and pay it."""
from django import forms
from django.conf import settings
from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST, require_safe

from .models import Invoice, Order
from .tasks import write_invoice

VERSION = "1.0"


class OrderForm(forms.Form):
    item = forms.CharField(max_length=100)
    cents = forms.IntegerField(min_value=1, max_value=100_000_000)


def reply(status: int = 200, **fields: object) -> JsonResponse:
    body: dict[str, object] = {"version": VERSION, **fields}
    return JsonResponse(body, status=status)


def find_order(token: str) -> Order:
    try:
        order: Order = get_object_or_404(Order, id=signing.loads(token))
    except signing.BadSignature as error:
        raise Http404 from error
    return order


@require_safe
def up(request: HttpRequest) -> HttpResponse:
    """Leaves the database out, since restarting gunicorn would not bring a database back."""
    return HttpResponse("up\n", content_type="text/plain")


@require_safe
def summary(request: HttpRequest) -> JsonResponse:
    return reply(orders=Order.objects.count())


@require_POST
def place(request: HttpRequest) -> JsonResponse:
    form = OrderForm(request.POST)
    if not form.is_valid():
        return reply(400, errors=form.errors)
    order = Order.objects.create(**form.cleaned_data)
    write_invoice.delay(order.id)
    return reply(201, url=f"{settings.PUBLIC_URL}/orders/{signing.dumps(order.id)}")


@require_safe
def show(request: HttpRequest, token: str) -> JsonResponse:
    order = find_order(token)
    invoice = Invoice.objects.filter(order=order).values_list("text", flat=True).first()
    return reply(item=order.item, paid=order.paid, invoice=invoice)


@require_POST
def pay(request: HttpRequest, token: str) -> JsonResponse:
    order = find_order(token)
    order.paid = True
    order.save(update_fields=["paid"])
    return reply(paid=True)
