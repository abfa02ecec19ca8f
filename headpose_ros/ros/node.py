"""The lifecycle node. Configuring loads the models; activating subscribes."""

import random
import string
import time
from collections.abc import Callable, Sequence
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rosgraph_msgs.msg import Clock

from headpose_ros.errors import HeadposeError, InputError
from headpose_ros.pipeline.pipeline import Pipeline
from headpose_ros.pipeline.settings import PARAMETERS, Settings
from headpose_ros.ros import parameters
from headpose_ros.ros.activity import Activity
from headpose_ros.ros.health import Health
from headpose_ros.ros.hri.names import require_hri_msgs
from headpose_ros.ros.outputs import Outputs
from headpose_ros.ros.waiting import Waiter, drain

_IDLE_S = 0.25  # also the longest that a signal waits


class HeadposeNode(LifecycleNode):
    """Call `spin_once` in a loop: the node needs no executor."""

    def __init__(self) -> None:
        super().__init__("headpose")
        self.settings = parameters.declare(self)
        self.add_on_set_parameters_callback(self._on_parameters)
        self._configured: tuple[Pipeline, Outputs, Health] | None = None
        self._activity: Activity | None = None
        self._id_prefix = ""
        self._waiter = Waiter(self)
        self._clock_read_at = 0.0

    def spin_once(self) -> None:
        activity = self._activity
        if activity is None:
            self._waiter.wait(None, _IDLE_S)
        else:
            self._waiter.wait(activity.subscription, activity.due - time.monotonic())
        if self._activity is not None:  # a request may have changed it
            self._activity.step()
        self._read_clock()

    def on_configure(self, state: Any) -> Any:
        return self._attempt("configure", self._configure)

    def on_activate(self, state: Any) -> Any:
        return self._attempt("activate", self._activate)

    def on_deactivate(self, state: Any) -> Any:
        return self._attempt("deactivate", self._deactivate)

    def on_cleanup(self, state: Any) -> Any:
        return self._attempt("clean up", self.release)

    def on_shutdown(self, state: Any) -> Any:
        return self._attempt("shut down", self.release)

    def release(self) -> None:
        """Tell subscribers that nobody is in view, and free all that was configured."""
        self._deactivate()
        if self._configured:
            _, outputs, health = self._configured
            self._configured = None
            outputs.close()
            health.close()

    def _attempt(self, name: str, transition: Callable[[], None]) -> Any:
        try:
            transition()
        except Exception as error:  # rclpy would swallow it without a word
            reason = str(error) if isinstance(error, HeadposeError) else repr(error)
            self.get_logger().error(f"cannot {name}: {reason}")
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _configure(self) -> None:
        # Ids must differ from another node's, and from this one's before it was cleaned up.
        self._id_prefix = "".join(random.SystemRandom().choices(string.ascii_lowercase, k=5))
        self._configured = (Pipeline(self._with_ids(self.settings)), Outputs(self), Health(self))

    def _activate(self) -> None:
        assert self._configured
        if self.settings["ros4hri"] != "none":
            require_hri_msgs()
        self._activity = Activity(self, *self._configured)
        self.get_logger().info(f"active, with method {self.settings['method']}")

    def _deactivate(self) -> None:
        activity, self._activity = self._activity, None
        if activity:
            activity.close()

    def _with_ids(self, settings: Settings) -> Settings:
        return settings.replace({"id_prefix": settings["id_prefix"] or self._id_prefix})

    def _on_parameters(self, changes: Sequence[Any]) -> Any:
        values = parameters.values_of(each for each in changes if each.name in PARAMETERS)
        try:
            settings = self.settings.replace(values)
            for name in values:
                changed = settings[name] != self.settings[name]
                if changed and self._activity and not PARAMETERS[name].live:
                    raise InputError(f"parameter '{name}' cannot change while the node is active")
            if self._configured and settings != self.settings:
                self._configured[0].configure(self._with_ids(settings))
        except HeadposeError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        return SetParametersResult(successful=True)

    def _read_clock(self) -> None:
        """Under `use_sim_time` rclpy subscribes to /clock. It only stamps the diagnostics."""
        if (now := time.monotonic()) - self._clock_read_at >= _IDLE_S:
            self._clock_read_at = now
            for subscription in self.subscriptions:
                if subscription.msg_type is Clock:
                    for message in drain(subscription):
                        subscription.callback(message)
