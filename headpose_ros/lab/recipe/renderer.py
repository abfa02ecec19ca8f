"""Draw dressed heads at any pose, with OpenGL and no screen."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from headpose_ros.arrays import Array
from headpose_ros.errors import HeadposeError, needs_extra
from headpose_ros.lab.recipe.clutter import noise
from headpose_ros.lab.recipe.faces import SIDE_M, SIDE_PX, SIZE
from headpose_ros.lab.recipe.head_mesh import Dressed, HeadMesh

_VERTEX = """#version 330
uniform mat3 head, body, lamp;
uniform float range, zoom;
uniform bool from_lamp;
in vec3 point, normal;
in vec4 place, share;
out vec4 places, shares;
out vec3 facing, rest, lamp_place;
void main() {
    vec3 neck = vec3(-0.07, 0.0, -0.05);
    vec3 seen = head * neck + mix(head * (point - neck), body * (point - neck), share.w);
    facing = mix(head * normal, body * normal, share.w);
    places = place; shares = share; rest = point;
    lamp_place = (lamp * seen).yzx * vec3(5.0, -5.0, -2.0);
    gl_Position = vec4(vec2(seen.y, -seen.z) * zoom, -seen.x, 1.0 - seen.x / range);
    if (from_lamp) gl_Position = vec4(lamp_place, 1.0);
}"""
_DEPTH_ONLY = "#version 330\nvoid main() {}"
_FRAGMENT = """#version 330
uniform sampler2D photo, grain;
uniform sampler2DShadow shadows;
uniform mat3 lamp;
uniform vec3 tones;
uniform vec2 strands;
uniform float ambient, gloss, roughness, collar;
uniform bool shadowed;
in vec4 places, shares;
in vec3 facing, rest, lamp_place;
out float grey;
void main() {
    vec2 combed = vec2(rest.x + abs(rest.y), rest.z + 0.4 * rest.x) + 0.3 * rest.y;
    float rough = texture(grain, combed * strands).r - 0.5;
    float hair = smoothstep(-0.3, 0.3, shares.z + 2.0 * rough);
    float bare = mix(tones.x * (0.85 + 0.1 * rough), tones.y * (1.0 + roughness * rough), hair);
    bare *= 1.0 - 1.2 * shares.w * (1.0 - shares.w);
    if (rest.z + 0.35 * rest.x < collar && hair < 0.5) bare = tones.z * (1.0 + 0.3 * rough);
    float known = shares.x + shares.y;
    grey = shares.x * texture(photo, places.xy).r + shares.y * texture(photo, places.zw).r;
    grey += (1.0 - known) * bare;

    vec3 light = vec3(1.0, 0.0, 0.0) * lamp, outward = normalize(facing);
    float lit = max(dot(outward, light), 0.0);
    if (shadowed) lit *= texture(shadows, lamp_place * 0.5 + vec3(0.5, 0.5, 0.493));
    float fill = ambient * (0.7 + 0.3 * known);  // the photograph brings some shading of its own
    float shine = pow(max(dot(outward, normalize(light + vec3(1.0, 0.0, 0.0))), 0.0), 24.0);
    grey = grey * sqrt(fill + 1.5 * (1.0 - fill) * lit) + gloss * shine * lit;
    grey = max(grey, 0.006);
}"""
_HARD_LIGHT = 0.3  # of the views: one lamp or window from any side, which casts shadows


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
        self._depth_program = gl.program(vertex_shader=_VERTEX, fragment_shader=_DEPTH_ONLY)
        self._vertices = gl.buffer(reserve=len(mesh.rest) * 14 * 4)
        layout = [(self._vertices, "3f 3f 4f 4f", "point", "normal", "place", "share")]
        corners = gl.buffer(mesh.triangles.astype(np.int32).tobytes())
        self._triangles = gl.vertex_array(self._program, layout, corners)
        self._outline = gl.vertex_array(self._depth_program, layout, corners, skip_errors=True)
        self._target = gl.simple_framebuffer((SIZE, SIZE), components=1)
        self._photo = gl.texture((128, 128), 1)
        self._photo.repeat_x = self._photo.repeat_y = False
        self._grain = gl.texture((64, 64), 1)
        shadows = gl.depth_texture((128, 128))
        self._lamp_view = gl.framebuffer(depth_attachment=shadows)
        textures = {"photo": self._photo, "grain": self._grain, "shadows": shadows}
        for unit, (name, texture) in enumerate(textures.items()):
            texture.use(unit)
            self._program[name] = unit
        self._program["zoom"] = 2 * SIDE_PX / SIDE_M / SIZE
        self._depth_program["from_lamp"] = True

    def views(
        self, head: Dressed, photo: Array, turns: Rotation, random: np.random.Generator
    ) -> Array:
        """A picture for each rotation against the line of sight, each under its own light."""
        self._vertices.write(np.hstack(head[:4]).astype(np.float32).tobytes())
        self._photo.write(cv2.resize(photo, (128, 128), interpolation=cv2.INTER_AREA).tobytes())
        self._grain.write(_hair_grain(random).tobytes())
        pictures = np.empty((len(turns), SIZE, SIZE), np.uint8)
        yaws = turns.as_euler("ZYX")[:, 0]
        for picture, turn, yaw in zip(pictures, turns.as_matrix(), yaws, strict=True):
            body = Rotation.from_rotvec([0, 0, yaw - np.clip(yaw, -1, 1) * random.random()])
            hard = random.random() < _HARD_LIGHT
            _, right, up = random.normal((0, 0, 0.4), (0, 1.0 if hard else 0.6, 0.45))
            lamp = Rotation.from_rotvec([0, up, -right])
            matrices = {"head": turn, "body": body.as_matrix(), "lamp": lamp.as_matrix()}
            for name, matrix in matrices.items():
                self._program[name] = self._depth_program[name] = tuple(matrix.T.ravel())
            if hard:
                self._lamp_view.use()
                self._lamp_view.clear()
                self._outline.render()
            uniforms = {
                "range": 0.5 * 2 ** random.uniform(0, 3),
                "shadowed": hard,
                "ambient": 2 ** random.uniform(-5, -1.5) if hard else random.uniform(0.3, 1),
                "gloss": 0.2 * random.random() ** 3,
                "tones": (head.skin, head.hair, random.random()),
                "strands": tuple(2 ** random.uniform((0, -1.5), (2.8, 2))),
                "roughness": random.uniform(0.6, 3.5),
                "collar": random.uniform(-0.19, -0.125),
            }
            for name, value in uniforms.items():
                self._program[name] = value
            self._target.use()
            self._target.clear()
            self._triangles.render()
            self._target.read_into(picture, components=1)
        return pictures


def _hair_grain(random: np.random.Generator) -> Array:
    """Strands, locks and waves in random parts."""
    grain = sum(random.uniform(0, 35) * noise(random, 64, bumps, bumps) for bumps in (6, 20, 64))
    return np.clip(128 + grain, 0, 255).astype(np.uint8)
