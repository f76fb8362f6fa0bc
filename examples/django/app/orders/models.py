from django.db import models


class Order(models.Model):
    item = models.CharField(max_length=100)
    cents = models.PositiveIntegerField()
    placed = models.DateTimeField(auto_now_add=True)
    paid = models.BooleanField(default=False)


class Invoice(models.Model):
    order = models.OneToOneField(Order, on_delete=models.PROTECT)
    text = models.TextField()
