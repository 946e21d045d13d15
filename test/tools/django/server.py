"""A whole Django project: the admin, and a REST framework list behind Simple JWT. Arguments: a folder and a port."""
import sys
from datetime import timedelta

import django
from django.conf import settings

folder, port = sys.argv[1:]
settings.configure(
    SECRET_KEY="made-up-key-for-a-test-server-on-loopback",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/django.db"}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "sessions", "messages")],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        f"{__name__}.troubles",
    ],
    TEMPLATES=[{
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {"context_processors": [
            "django.template.context_processors.request",
            "django.contrib.auth.context_processors.auth",
            "django.contrib.messages.context_processors.messages",
        ]},
    }],
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework_simplejwt.authentication.JWTAuthentication"],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "DEFAULT_PAGINATION_CLASS": "rest_framework.pagination.PageNumberPagination",
        "PAGE_SIZE": 4,
    },
    SIMPLE_JWT={"ACCESS_TOKEN_LIFETIME": timedelta(seconds=2)},
)
django.setup()

from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.core.servers.basehttp import get_internal_wsgi_application, run
from django.http import JsonResponse
from django.urls import path
from rest_framework import generics, serializers
from rest_framework_simplejwt.views import TokenObtainPairView

log = []


def troubles(respond):
    """Logs each request, and ends every session once the fifth group's page has been served."""
    def middleware(request):
        response = respond(request)
        log.append(f"{request.method} {request.path} {response.status_code}")
        if log[-1] == "GET /admin/auth/group/5/change/ 200" and log.count(log[-1]) == 1:
            Session.objects.all().delete()
        return response
    return middleware


class GroupSerializer(serializers.ModelSerializer):
    class Meta:
        model = Group
        fields = ["id", "name"]


urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/token/", TokenObtainPairView.as_view()),
    path("api/groups/", generics.ListAPIView.as_view(queryset=Group.objects.order_by("id"), serializer_class=GroupSerializer)),
    path("log", lambda request: JsonResponse(log, safe=False)),
]

call_command("migrate", verbosity=0)
User.objects.create_superuser("ada", password="made-up p&ss=wörd")
Group.objects.bulk_create(Group(name=f"Group {number}") for number in range(1, 21))
run("127.0.0.1", int(port), get_internal_wsgi_application(), on_bind=lambda port: print("listening", flush=True))
