"""Puts the routes together."""

import re
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Form, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from webmon.errors import StoreError, WebmonError
from webmon.runtime.version import __version__
from webmon.rup.receiver import Receiver
from webmon.store.rows import storable
from webmon.web import api, browsing, copies, editing, feeds, pictures, public, searching, values, watch_forms
from webmon.web.rendering import environment, screen, see
from webmon.web.security import COOKIE, SESSION_LASTS, Guard, refuse_cross_site, same
from webmon.web.services import AppServices, Services, found

_STATIC = {"app.css": "text/css", "app.js": "text/javascript"}

OPERATORS_ROUTES = [each.routes for each in (browsing, copies, pictures, searching, values, watch_forms, editing)]

door = APIRouter()


class SignInFirst(Exception):
    pass


async def operator(request: Request, services: Services) -> None:
    if services.keys.has_bearer(request):
        return
    if not await run_in_threadpool(services.keys.has_session, request):
        raise SignInFirst
    refuse_cross_site(request)
    if request.method == "POST" and not same(str((await request.form()).get("csrf")), services.keys.derived("forms")):
        raise HTTPException(403, "This form has expired; load its page again.")


@door.get("/login")
def login(request: Request, services: Services, token: str | None = None, onward: str = "") -> Response:
    """`onward` is the screen that was asked for, and must be one of this app's."""
    onward = onward if re.fullmatch(r"/(?![/\\])[!-~]*", onward) else "/"
    if token is None or not services.keys.signs_in(token.strip()):
        return screen(request, "login", 200 if token is None else 401, refused=token is not None, onward=onward)
    answer, secure = see(onward), request.url.scheme == "https"
    answer.set_cookie(COOKIE, services.keys.new_session(), SESSION_LASTS, httponly=True, samesite="lax", secure=secure)
    return answer


@door.post("/login", dependencies=[Depends(refuse_cross_site)])
def login_by_form(
    request: Request, services: Services, token: Annotated[str, Form()] = "", onward: Annotated[str, Form()] = ""
) -> Response:
    return login(request, services, token, onward)


@door.post("/logout", dependencies=[Depends(operator)])
def logout(request: Request, services: Services) -> Response:
    services.keys.end_session(request)
    answer = see("/login")
    answer.delete_cookie(COOKIE)
    return answer


@door.get("/static/{name}")
def static(name: str) -> Response:
    return Response(_static_text(name), media_type=_STATIC[name], headers={"Cache-Control": "max-age=600"})


@cache
def _static_text(name: str) -> str:
    found(name in _STATIC)
    return environment().get_template(name).render()


def _problem(request: Request, error: Exception) -> Response:
    if isinstance(error, SignInFirst):
        if request.url.path == "/":
            return see("/subscribe" if request.app.state.services.config.public_signup else "/login")
        return see("/login", onward=f"{request.url.path}?{request.url.query}".rstrip("?") * (request.method == "GET"))
    if isinstance(error, HTTPException):
        status, why, headers = error.status_code, error.detail, error.headers
    elif isinstance(error, RequestValidationError):
        status, why, headers = 422, "; ".join(f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()), None
    else:
        status, why, headers = 503 if isinstance(error, StoreError) else 400, str(error), None
    why = storable(why)
    is_api = request.url.path.startswith("/api/")
    answer = (
        JSONResponse({"detail": why}, status)
        if is_api
        else screen(request, "message", status, title="That did not work", text=why)
    )
    answer.headers.update(headers or {})
    return answer


def build_app(services: AppServices, receiver: Receiver) -> FastAPI:
    app = FastAPI(title="webmon", version=__version__, docs_url=None, redoc_url=None, openapi_url=None)
    app.state.services = services
    for name in environment().list_templates():  # so that no screen is slow the first time
        environment().get_template(name)
    app.add_middleware(Guard)
    for kind in (SignInFirst, HTTPException, RequestValidationError, WebmonError):
        app.add_exception_handler(kind, _problem)
    app.add_route("/rup", receiver.receive, ["POST"], include_in_schema=False)
    app.include_router(api.open_routes)
    app.include_router(api.routes)
    for routes in (door, feeds.routes, public.leaving, *([public.signing_up] if services.config.public_signup else [])):
        app.include_router(routes, include_in_schema=False)
    for routes in OPERATORS_ROUTES:
        app.include_router(routes, dependencies=[Depends(operator)], include_in_schema=False)
    return app
