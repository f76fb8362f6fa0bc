from django.core.management.base import BaseCommand
from django.db.models import Sum

from orders.models import Order


class Command(BaseCommand):
    help = "Prints how much is still to be paid."

    def handle(self, *arguments: object, **options: object) -> None:
        unpaid = Order.objects.filter(paid=False)
        cents = unpaid.aggregate(total=Sum("cents"))["total"] or 0
        self.stdout.write(f"Unpaid orders: {unpaid.count()}, for EUR {cents / 100:.2f}")
