"""What differs between production and a preview comes from the environment."""
import os
from urllib.parse import urlsplit

# Only the service `web` has these two.
SECRET_KEY = os.environ.get("SECRET_KEY", "")
PUBLIC_URL = os.environ.get("PUBLIC_URL", "")

# Checks inside the stack ask for the service by its name, or by its address.
ALLOWED_HOSTS = ["web", "localhost", "127.0.0.1"]
if public_host := urlsplit(PUBLIC_URL).hostname:
    ALLOWED_HOSTS.append(public_host)

INSTALLED_APPS = ["orders"]
ROOT_URLCONF = "orders.urls"
# CommonMiddleware enforces ALLOWED_HOSTS. There are no cookies, and so no CSRF tokens.
MIDDLEWARE = ["django.middleware.security.SecurityMiddleware",
              "django.middleware.common.CommonMiddleware"]
USE_TZ = True
TIME_ZONE = "Europe/Berlin"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": os.environ["PGHOST"],
        "USER": os.environ["PGUSER"],
        "NAME": os.environ["PGDATABASE"],
        "PASSWORD": os.environ["DB_PASSWORD"],
    },
}

CELERY_BROKER_URL = f"redis://:{os.environ.get('QUEUE_PASSWORD', '')}@queue:6379"
CELERY_TASK_TIME_LIMIT = 300
# A task stays in Redis until it is done. If its worker is killed, it runs again once the
# visibility timeout has passed.
CELERY_TASK_ACKS_LATE = True
CELERY_BROKER_TRANSPORT_OPTIONS = {"visibility_timeout": 2 * CELERY_TASK_TIME_LIMIT}

# Without DEBUG, Django would only mail its errors. On standard error they reach `paddock logs`.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
