"""An export in the shape that Label Studio 1.23 gives to a project of our tasks."""

import json


def exported(tasks, answers):
    """Return the JSON export after one annotator has ticked each list of labels, or skipped for None."""
    done = []
    for number, (task, labels) in enumerate(zip(tasks, answers, strict=True), 1):
        result = {"from_name": "label", "to_name": "post", "type": "choices", "value": {"choices": labels}}
        annotation = {
            "id": number,
            "completed_by": 1,
            "result": [result] if labels else [],
            "was_cancelled": labels is None,
            "ground_truth": False,
            "lead_time": 1.0,
            "prediction": next(iter(task.get("predictions", [])), {}),
            "last_action": None,
            "task": number,
            "project": 1,
        }
        done.append(
            {
                "id": number,
                "annotations": [annotation],
                "file_upload": "fc9bb93d-picks.json",
                "drafts": [],
                "predictions": [number],
                "data": task["data"],
                "meta": {},
                "inner_id": number,
                "total_annotations": int(labels is not None),
                "cancelled_annotations": int(labels is None),
                "project": 1,
            }
        )
    return json.dumps(done)
