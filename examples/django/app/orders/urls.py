from django.urls import path

from . import views

urlpatterns = [
    path("", views.summary),
    path("up", views.up),
    path("orders", views.place),
    path("orders/<token>", views.show),
    path("orders/<token>/pay", views.pay),
]
