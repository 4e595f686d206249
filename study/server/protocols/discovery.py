"""The discovery document, from which Google's client builds its methods for Perspective."""

from study.server.call import Json

NAME, VERSION = "commentanalyzer", "v1alpha1"
METHODS = {"analyze": "AnalyzeComment", "suggestscore": "SuggestCommentScore"}  # with their messages' names


def document(root: str) -> Json:
    """Describe the service at this address. The client checks no body, so no body's keys are listed."""
    methods: Json = {
        method: {
            "id": f"{NAME}.comments.{method}",
            "path": f"{VERSION}/comments:{method}",
            "httpMethod": "POST",
            "parameters": {},
            "request": {"$ref": f"{message}Request"},
            "response": {"$ref": f"{message}Response"},
        }
        for method, message in METHODS.items()
    }
    messages = [method[side]["$ref"] for method in methods.values() for side in ("request", "response")]
    return {
        "kind": "discovery#restDescription",
        "discoveryVersion": "v1",
        "id": f"{NAME}:{VERSION}",
        "name": NAME,
        "version": VERSION,
        "protocol": "rest",
        "rootUrl": root,
        "baseUrl": root,
        "servicePath": "",
        "parameters": {"key": {"type": "string", "location": "query"}},
        "schemas": {name: {"id": name, "type": "object", "properties": {}} for name in messages},
        "resources": {"comments": {"methods": methods}},
    }
