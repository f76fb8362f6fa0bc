"""The operations of the REST API, each named after its operationId. They return (status, body)."""
import hashlib
import json
import time
import urllib.parse

from .app import APP_ID, INSTALLATION_ID, SLUG, Refusal
from .description import Breach

OWNER, NAME = "acme", "infra"
REPOSITORY_IDS = {1: NAME, 2: "payroll"}
FORK_ID = 3
BOT = f"{SLUG}[bot]"
OPERATIONS = {}
# For each, the repository's setting and the name in a refusal.
MERGE_METHODS = {"merge": ("allow_merge_commit", "Merge commits"),
                 "squash": ("allow_squash_merge", "Squash merges"),
                 "rebase": ("allow_rebase_merge", "Rebase merges")}


def operation(name, needs):
    """`needs` is "app" for the App's JWT, "token" for any token, "person" for a person's token,
    or "PERMISSION:LEVEL"."""
    def register(function):
        OPERATIONS[name] = (function, needs)
        return function
    return register


def timestamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def user(login):
    number = int(hashlib.sha256(login.encode()).hexdigest()[:6], 16)
    return {"login": login, "id": number, "type": "Bot" if login.endswith("[bot]") else "User"}


def repository(number=1, owner=OWNER):
    return {"id": number, "name": NAME, "full_name": f"{owner}/{NAME}", "owner": user(owner),
            "private": True, "fork": number == FORK_ID, "default_branch": "main"}


def pull_json(pull):
    source = repository(FORK_ID, pull.author) if pull.fork else repository()
    return {
        "id": 9000 + pull.number, "number": pull.number, "state": pull.state,
        "html_url": f"https://github.example.test/{OWNER}/{NAME}/pull/{pull.number}",
        "title": pull.title or pull.branch, "body": pull.body,
        "user": user(pull.author), "draft": False,
        "merged_at": timestamp(0) if pull.merged else None,
        # Until the merge, this is the commit of a trial.
        "merge_commit_sha": pull.merge_commit or "f" * 40,
        # What a member of a private organisation shows as, too.
        "author_association": "NONE",
        "head": {"ref": pull.branch, "sha": pull.head, "repo": source},
        "base": {"ref": pull.base, "sha": pull.base_head, "repo": repository()},
    }


def find_pull(github, number):
    if int(number) not in github.pulls:
        raise Refusal(404, "Not Found")
    return github.pulls[int(number)]


def page_of(github, request, items):
    size = min(int(request.query.get("per_page", 30)), 100)
    page, last = int(request.query.get("page", 1)), -(-len(items) // size)
    links = {"prev": page - 1} if page > 1 else {}
    if page < last:
        links.update(next=page + 1, last=last)
    if links:
        request.reply_headers["Link"] = ", ".join(
            f"<{github.api}{request.path}?{urllib.parse.urlencode({**request.query, 'page': to})}>"
            f'; rel="{name}"' for name, to in links.items())
    return items[(page - 1) * size:page * size]


def unless_unchanged(request, body):
    digest = hashlib.sha256((request.token.text + json.dumps(body)).encode()).hexdigest()
    request.reply_headers["ETag"] = tag = f'W/"{digest}"'
    if request.headers.get("If-None-Match") != tag:
        return 200, body
    # A client must remember where the next page is.
    request.reply_headers.pop("Link", None)
    return 304, None


def limited(text, limit, what):
    if len(text or "") > limit:
        raise Breach(f"{what} is longer than {limit} characters")
    return text


@operation("apps/get-authenticated", "app")
def get_app(github, request):
    return 200, {"id": APP_ID, "slug": SLUG, "name": SLUG, "owner": user(OWNER)}


@operation("apps/get-repo-installation", "app")
def get_installation(github, request):
    if request.parameters["owner"] != OWNER or request.parameters["repo"] != github.name:
        raise Refusal(404, "Not Found")
    return 200, {"id": INSTALLATION_ID, "app_id": APP_ID, "app_slug": SLUG,
                 "permissions": github.app.permissions}


@operation("apps/create-installation-access-token", "app")
def create_token(github, request):
    if request.parameters["installation_id"] != str(INSTALLATION_ID):
        raise Refusal(404, "Not Found")
    wish = request.body or {}
    if github.renamed and NAME in wish.get("repositories", []):
        raise Refusal(422, "There is at least one repository that does not exist or is not "
                           "accessible to the parent installation.")
    by_id = [REPOSITORY_IDS.get(number) for number in wish.get("repository_ids", [])]
    token = github.app.mint(wish.get("repositories", []) + by_id, wish.get("permissions"))
    return 201, {"token": token.text, "expires_at": timestamp(token.expires),
                 "permissions": token.permissions}


@operation("apps/revoke-installation-access-token", "token")
def revoke_token(github, request):
    request.token.revoked = True
    return 204, None


@operation("repos/get", "metadata:read")
def get_repository(github, request):
    methods = {setting: method in github.merge_methods
               for method, (setting, _) in MERGE_METHODS.items()}
    return 200, {**repository(), **methods, "visibility": github.visibility,
                 "private": github.visibility != "public"}


@operation("users/get-authenticated", "person")
def get_user(github, request):
    return 200, request.account


@operation("repos/check-collaborator", "metadata:read")
def check_collaborator(github, request):
    if request.parameters["username"] not in github.collaborators:
        raise Refusal(404, "Not Found")
    return 204, None


@operation("repos/get-collaborator-permission-level", "metadata:read")
def get_permission(github, request):
    login = request.parameters["username"]
    level = github.collaborators.get(login, "none" if github.visibility == "private" else "read")
    return 200, {"permission": level, "role_name": level, "user": github.account(login)}


@operation("pulls/list", "pull_requests:read")
def list_pulls(github, request):
    query = request.query
    pulls = [pull for pull in github.pulls.values()
             if query.get("state", "open") in (pull.state, "all")
             and query.get("base", pull.base) == pull.base]
    if query.get("direction", "desc") == "desc":
        pulls.reverse()
    return unless_unchanged(request, [*map(pull_json, page_of(github, request, pulls))])


@operation("pulls/get", "pull_requests:read")
def get_pull(github, request):
    pull = find_pull(github, request.parameters["pull_number"])
    return unless_unchanged(request, {**pull_json(pull), "merged": pull.merged})


def write_text(pull, fields):
    pull.title = limited(fields.get("title"), 256, "a title")
    pull.body = limited(fields.get("body"), 65536, "a pull request's body")
    return pull_json(pull)


@operation("pulls/create", "pull_requests:write")
def create_pull(github, request):
    branch = request.body["head"]
    if any(pull.branch == branch and pull.state == "open" for pull in github.pulls.values()):
        raise Refusal(422, "A pull request already exists")
    return 201, write_text(github.open_from_remote(branch, request.body["base"]), request.body)


@operation("pulls/update", "pull_requests:write")
def update_pull(github, request):
    pull = find_pull(github, request.parameters["pull_number"])
    if pull.author != BOT:
        raise Breach("the App has edited someone else's pull request")
    return 200, write_text(pull, request.body)


@operation("pulls/merge", "contents:write")
def merge_pull(github, request):
    pull = find_pull(github, request.parameters["pull_number"])
    if "sha" not in request.body:
        raise Breach("the App has merged without naming the head")
    if request.body["sha"] != github.repo.remote_git("rev-parse", pull.branch):
        raise Refusal(409, "Head branch was modified")
    method = request.body.get("merge_method", "merge")
    if method not in github.merge_methods - github.ruled_out_methods:
        raise Refusal(405, f"{MERGE_METHODS[method][1]} are not allowed on this repository.")
    github.merge(pull.number, method)
    return 200, {"sha": github.head("main"), "merged": True, "message": "Merged"}


@operation("git/list-matching-refs", "contents:read")
def list_matching_refs(github, request):
    prefix = "refs/" + urllib.parse.unquote(request.parameters["ref"])
    listed = github.repo.remote_git("for-each-ref", "--format=%(refname) %(objectname)", prefix)
    return 200, [{"ref": ref, "object": {"type": "commit", "sha": sha}}
                 for ref, sha in map(str.split, listed.splitlines())]


@operation("pulls/list-reviews", "pull_requests:read")
def list_reviews(github, request):
    pull = find_pull(github, request.parameters["pull_number"])
    return 200, page_of(github, request, pull.reviews)


@operation("issues/list-comments", "pull_requests:read")
def list_comments(github, request):
    pull = find_pull(github, request.parameters["issue_number"])
    return 200, page_of(github, request, pull.comments)


@operation("issues/create-comment", "pull_requests:write")
def create_comment(github, request):
    pull = find_pull(github, request.parameters["issue_number"])
    comment = github.comment(pull.number, limited(request.body["body"], 65536, "a comment"), BOT)
    comment["performed_via_github_app"] = get_app(github, request)[1]
    return 201, comment


@operation("issues/update-comment", "pull_requests:write")
def update_comment(github, request):
    for pull in github.pulls.values():
        for comment in pull.comments:
            if str(comment["id"]) == request.parameters["comment_id"]:
                if comment["user"]["login"] != BOT:
                    raise Breach("the App has edited someone else's comment")
                comment["body"] = limited(request.body["body"], 65536, "a comment")
                return 200, comment
    raise Refusal(404, "Not Found")


@operation("repos/create-commit-status", "statuses:write")
def create_status(github, request):
    limited(request.body.get("description"), 140, "a status's description")
    status = {"id": next(github.ids), "context": "default", "creator": user(BOT), **request.body}
    github.statuses(request.parameters["sha"]).append(status)
    return 201, status


@operation("repos/list-commit-statuses-for-ref", "statuses:read")
def list_statuses(github, request):
    return 200, page_of(github, request, github.statuses(request.parameters["ref"])[::-1])
