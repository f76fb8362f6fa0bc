from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True
    operations = [
        migrations.CreateModel("Order", [
            ("id", models.BigAutoField(primary_key=True, auto_created=True, serialize=False,
                                       verbose_name="ID")),
            ("item", models.CharField(max_length=100)),
            ("cents", models.PositiveIntegerField()),
            ("placed", models.DateTimeField(auto_now_add=True)),
            ("paid", models.BooleanField(default=False)),
        ]),
        migrations.CreateModel("Invoice", [
            ("id", models.BigAutoField(primary_key=True, auto_created=True, serialize=False,
                                       verbose_name="ID")),
            ("order", models.OneToOneField("orders.Order", on_delete=models.PROTECT)),
            ("text", models.TextField()),
        ]),
    ]
