"""Starts MiniStack with three of its differences from AWS put right."""
import random
import time

from ministack.app import main
from ministack.services import eventbridge, lambda_svc
from ministack.services.cloudformation import changesets, stacks

invoke_target = eventbridge._invoke_target
deploy_stack = changesets._deploy_stack_async
validation_errors = stacks._validation_errors
run_sqs_batch = lambda_svc._run_sqs_batch
importing = set()


def invoke_with_time(target, event, *rest, **named):
    """Its Scheduler leaves the scheduled time out of a target's input."""
    if event.get("Source") == "aws.scheduler" and target.get("Input"):
        minute = time.strftime("%Y-%m-%dT%H:%M:00Z", time.gmtime(event["Time"]))
        target = {**target, "Input": target["Input"].replace("<aws.scheduler.scheduled-time>", minute)}
    return invoke_target(target, event, *rest, **named)


def deploy_noting_imports(*rest, imports=None, **named):
    importing.clear()
    importing.update(imports or {})
    return deploy_stack(*rest, imports=imports, **named)


def errors_except_imports(*rest):
    """It calls a bucket's name taken even when the change set imports that bucket."""
    excused = {(logical_id, "NAME_CONFLICT_VALIDATION") for logical_id in importing}
    return [error for error in validation_errors(*rest) if (error[0], error[2]) not in excused]


def run_by_weight(mapping, function, *rest):
    """It stores an alias's weights, and then invokes the main version every time."""
    name = mapping["FunctionName"]
    alias = (lambda_svc._functions.get(name) or {}).get("aliases", {}).get(mapping.get("Qualifier"), {})
    for version, weight in alias.get("RoutingConfig", {}).get("AdditionalVersionWeights", {}).items():
        if random.random() < float(weight):
            function = lambda_svc._get_func_record_for_qualifier(name, version)[0] or function
    return run_sqs_batch(mapping, function, *rest)


lambda_svc._run_sqs_batch = run_by_weight
eventbridge._invoke_target = invoke_with_time
changesets._deploy_stack_async = deploy_noting_imports
stacks._validation_errors = errors_except_imports
main()
