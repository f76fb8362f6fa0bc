"""What gunicorn serves."""
from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()
