"""Draw dressed heads at any pose, with OpenGL and no screen."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import HeadposeError, needs_extra
from headpose_ros.lab.recipe.faces import SIDE_M, SIDE_PX, SIZE
from headpose_ros.lab.recipe.head_mesh import Dressed, HeadMesh

_VERTEX = """#version 330
uniform mat3 head, body;
uniform float range, zoom;
in vec3 point, normal;
in vec4 place, share;
out vec4 places, shares;
out vec3 facing, rest;
void main() {
    vec3 neck = vec3(-0.07, 0.0, -0.05);
    vec3 seen = head * neck + mix(head * (point - neck), body * (point - neck), share.w);
    facing = mix(head * normal, body * normal, share.w);
    places = place; shares = share; rest = point;
    gl_Position = vec4(vec2(seen.y, -seen.z) * zoom, -seen.x, 1.0 - seen.x / range);
}"""
_FRAGMENT = """#version 330
uniform sampler2D photo, grain;
uniform vec3 light, tones;
uniform vec2 strands;
uniform float relight, collar;
in vec4 places, shares;
in vec3 facing, rest;
out float grey;
void main() {
    vec2 combed = vec2(rest.x + abs(rest.y), rest.z + 0.4 * rest.x);
    float rough = texture(grain, combed * strands).r - 0.5;
    float hair = smoothstep(-0.3, 0.3, shares.z + 2.0 * rough);
    float bare = mix(tones.x * (0.85 + 0.1 * rough), tones.y * (1.0 + 1.5 * rough), hair);
    bare *= 1.0 - 1.2 * shares.w * (1.0 - shares.w);
    if (rest.z + 0.35 * rest.x < collar && hair < 0.5) bare = tones.z * (1.0 + 0.3 * rough);
    float known = shares.x + shares.y;
    float lit = 2.0 * max(dot(normalize(facing), light), 0.0) - 1.2;
    grey = shares.x * texture(photo, places.xy).r + shares.y * texture(photo, places.zw).r;
    grey = (grey + (1.0 - known) * bare) * (1.0 + lit * (relight + 0.15 * (1.0 - known)));
    grey = max(grey, 0.006);
}"""


class Renderer:
    """Heads fill a box of SIDE_PX in the middle of the picture. The background is 0."""

    def __init__(self, mesh: HeadMesh) -> None:
        with needs_extra("teacher"):
            import moderngl
        try:
            self._gl = gl = moderngl.create_context(standalone=True, backend="egl")
        except Exception as error:  # moderngl raises nothing narrower
            raise HeadposeError(
                f"no OpenGL ({error}); install libegl-dev, libgl-dev and libgl1-mesa-dri"
            ) from error
        self.mesh = mesh
        gl.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        gl.front_face = "cw"  # rows are drawn from the top, which mirrors the picture
        self._program = gl.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT)
        self._vertices = gl.buffer(reserve=len(mesh.rest) * 14 * 4)
        layout = [(self._vertices, "3f 3f 4f 4f", "point", "normal", "place", "share")]
        corners = gl.buffer(mesh.triangles.astype(np.int32).tobytes())
        self._triangles = gl.vertex_array(self._program, layout, corners)
        self._target = gl.simple_framebuffer((SIZE, SIZE), components=1)
        self._target.use()
        self._photo = gl.texture((128, 128), 1)
        self._photo.repeat_x = self._photo.repeat_y = False
        self._photo.use(0)
        self._grain = gl.texture((64, 64), 1, np.random.default_rng(0).bytes(64 * 64))
        self._grain.use(1)
        self._program["grain"] = 1
        self._program["zoom"] = 2 * SIDE_PX / SIDE_M / SIZE

    def views(
        self, head: Dressed, photo: Array, turns: Rotation, random: np.random.Generator
    ) -> Array:
        """A picture for each rotation against the line of sight, each under its own light."""
        self._vertices.write(np.hstack(head[:4]).astype(np.float32).tobytes())
        self._photo.write(cv2.resize(photo, (128, 128), interpolation=cv2.INTER_AREA).tobytes())
        pictures = np.empty((len(turns), SIZE, SIZE), np.uint8)
        yaws = turns.as_euler("ZYX")[:, 0]
        for picture, turn, yaw in zip(pictures, turns.as_matrix(), yaws, strict=True):
            body = Rotation.from_rotvec([0, 0, yaw - np.clip(yaw, -1, 1) * random.random()])
            light = random.normal((1, 0, 0.5), (0.4, 0.7, 0.5))
            uniforms = {
                "head": tuple(turn.T.ravel()),
                "body": tuple(body.as_matrix().T.ravel()),
                "range": 0.5 * 2 ** random.uniform(0, 3),
                "light": tuple(light / np.linalg.norm(light)),
                "relight": random.uniform(0, 0.4),
                "tones": (head.skin, head.hair, random.random()),
                "strands": tuple(2 ** random.uniform((0, -2), (2.2, 1.5))),
                "collar": random.uniform(-0.19, -0.125),
            }
            for name, value in uniforms.items():
                self._program[name] = value
            self._target.clear()
            self._triangles.render()
            self._target.read_into(picture, components=1)
        return pictures
