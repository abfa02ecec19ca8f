"""The lifecycle node. Configuring loads the models; activating subscribes."""

import random
import string
from collections.abc import Callable, Sequence
from functools import partial
from threading import RLock
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from std_srvs.srv import Trigger

from headpose_ros.errors import HeadposeError, InputError
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.settings import PARAMETERS, Settings
from headpose_ros.ros import parameters
from headpose_ros.ros.callbacks import steady_clock
from headpose_ros.ros.diagnostics import Diagnostics
from headpose_ros.ros.hri.names import require_hri_msgs
from headpose_ros.ros.outputs import Outputs
from headpose_ros.ros.processor import Processor


class HeadposeNode(LifecycleNode):
    """Add it to any executor. `options` are rclpy's, such as `parameter_overrides`."""

    def __init__(self, node_name: str = "headpose", **options: Any) -> None:
        options["automatically_declare_parameters_from_overrides"] = True
        super().__init__(node_name, **options)
        self.settings = parameters.declare(self)
        self._lock = RLock()
        self._configured: tuple[Pipeline, Outputs, Diagnostics] | None = None
        self._processor: Processor | None = None
        self._id_prefix = ""
        self.add_on_set_parameters_callback(self._on_parameters)
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = partial(self._change_state, service.callback)
        self.create_service(Trigger, "~/calibrate", self._on_calibrate)
        self._autostart_timer = self.create_timer(0.001, self.autostart, clock=steady_clock())

    def autostart(self) -> bool:
        """Configure and activate, if the parameter says so. Return False if that failed."""
        self._autostart_timer.cancel()
        if not self.settings["autostart"] or self._configured:
            return True
        steps = (self.trigger_configure, self.trigger_activate)
        return all(step() == TransitionCallbackReturn.SUCCESS for step in steps)

    def on_configure(self, state: Any) -> Any:
        return self._attempt("configure", self._configure)

    def on_activate(self, state: Any) -> Any:
        return self._attempt("activate", self._activate)

    def on_deactivate(self, state: Any) -> Any:
        return self._attempt("deactivate", self._deactivate)

    def on_cleanup(self, state: Any) -> Any:
        return self._attempt("clean up", self._clean_up)

    def on_shutdown(self, state: Any) -> Any:
        return self._attempt("shut down", self._clean_up)

    def destroy_node(self) -> None:
        if self.context.ok():  # else it is too late to tell subscribers that nobody is in view
            self.on_shutdown(None)
        super().destroy_node()

    def _change_state(self, change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        try:
            return change(request, response)
        except RuntimeError:  # up to Kilted, rclpy lets this end the executor
            number = request.transition.id
            self.get_logger().warning(f"refused lifecycle transition {number}: not from this state")
            return response

    def _attempt(self, name: str, transition: Callable[[], None]) -> Any:
        try:
            with self._lock:
                transition()
        except Exception as error:  # rclpy would swallow it without a word
            reason = str(error) if isinstance(error, HeadposeError) else repr(error)
            self.get_logger().error(f"cannot {name}: {reason}")
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        # Ids must differ from another node's, and from this one's before it was cleaned up.
        self._id_prefix = "".join(random.SystemRandom().choices(string.ascii_lowercase, k=5))
        pipeline = Pipeline(self._with_ids(self.settings))
        self._configured = (pipeline, Outputs(self), Diagnostics(self))

    def _activate(self) -> None:
        assert self._configured
        if self.settings["ros4hri"] != "none":
            require_hri_msgs()
        self._processor = Processor(self, self._lock, *self._configured)
        self.get_logger().info(f"active, with method {self.settings['method']}")

    def _deactivate(self) -> None:
        processor, self._processor = self._processor, None
        if processor:
            processor.close()

    def _clean_up(self) -> None:
        self._deactivate()
        if self._configured:
            _, outputs, diagnostics = self._configured
            self._configured = None
            outputs.close()
            diagnostics.close()

    def _on_calibrate(self, _: Any, response: Any) -> Any:
        try:
            with self._lock:
                if not (self._configured and self._processor):
                    raise InputError("the node is not active")
                face = self._configured[0].calibrate()
            response.success, response.message = True, f"calibrating {face}"
        except InputError as error:
            response.message = str(error)
        return response

    def _with_ids(self, settings: Settings) -> Settings:
        return settings.replace({"id_prefix": settings["id_prefix"] or self._id_prefix})

    def _on_parameters(self, changes: Sequence[Any]) -> Any:
        values = parameters.values_of(each for each in changes if each.name in PARAMETERS)
        try:
            with self._lock:
                self._change_settings(self.settings.replace(values))
        except HeadposeError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _change_settings(self, settings: Settings) -> None:
        changed = [name for name in settings if settings[name] != self.settings[name]]
        for name in changed:
            if self._processor and not PARAMETERS[name].live:
                raise InputError(f"parameter '{name}' cannot change while the node is active")
        if self._configured and changed:
            try:
                self._configured[0].configure(self._with_ids(settings))
            except Exception as error:
                named = ", ".join(f"'{name}'" for name in changed)
                raise InputError(f"cannot change parameter {named}: {error}") from error
        self.settings = settings
