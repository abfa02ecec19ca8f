"""From the open sources to the two shipped files. A finished step is not done again."""

import hashlib
import logging
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import GllimModel, Stage
from headpose_ros.estimators.sflpf import SflpfModel
from headpose_ros.features.patch import cut_patches
from headpose_ros.lab.recipe import audit, plan
from headpose_ros.lab.recipe.augmentation import Augmenter
from headpose_ros.lab.recipe.faces import SIDE_M, Faces
from headpose_ros.lab.recipe.heads import Heads
from headpose_ros.lab.recipe.material import Material
from headpose_ros.lab.recipe.samples import BACK_OF_HEAD, Sampler, balanced
from headpose_ros.lab.recipe.self_training import relabelled
from headpose_ros.lab.recipe.sources import fairface_album
from headpose_ros.lab.recipe.stages import collect, fit_stage, with_midpoint
from headpose_ros.training.sflpf import fit_sflpf
from headpose_ros.training.sflpf_poses import discrete_poses

_log = logging.getLogger(__name__)


class Recipe:
    def __init__(self, material: Material, sizes: plan.Plan) -> None:
        self.material, self.plan = material, sizes

    def gllim(self) -> tuple[GllimModel, GllimModel]:
        """The model to ship, and the same stages as EM left them, before any gradient descent."""
        x, y, z = self.material.canonical.sellion.tolist()
        stages, em_stages = self._stages(scouting=False)
        em_only = GllimModel(
            em_stages,
            iterations=plan.ITERATIONS,
            side_m=SIDE_M,
            sellion_m=(x, y, z),
            label_sigma=self.material.bias.sigma,
            label_sigma_slope=self.material.bias.sigma_slope,
        )
        model = replace(em_only, stages=stages, least_score=plan.LEAST_SCORE)
        for _ in range(2):  # the search goes by the score, so a shifted score is measured again
            scores = audit.scores_of_scenes(model, self._held_out_scenes[::2], self.material.seed)
            model = with_midpoint(model, float(np.quantile(scores, 1 - plan.FALSE_PASSES)))
        return model, em_only

    def sflpf(self) -> SflpfModel:
        _log.info("fitting SFLPF")
        settings, patches, swings = plan.SFLPF, [], []
        size, gamma = settings.features.size, settings.features.gamma
        batches = self._sampler(False, len(self.plan.stages)).batches(plan.SFLPF_ERROR, 0, count=1)
        faces = (batch for batch in batches if np.isfinite(batch[2][0][0]))
        for frame, windows, (responses,) in islice(faces, plan.SFLPF_SAMPLES):
            patches.append(cut_patches(frame, windows, size, settings.margin, gamma))
            swings.append(responses[:2])
        classes, poses = discrete_poses(np.array(swings))
        return fit_sflpf(
            np.concatenate(patches), classes, poses, settings, response="swing", corrected=True
        )

    def audit(self, model: GllimModel) -> dict[str, Any]:
        """On faces and scenes that took no part in training, nor in setting the threshold."""
        _log.info("auditing")
        material = self.material
        album = fairface_album(material.sources.fairface, "val")
        others = audit.scores_of_scenes(model, self._held_out_scenes[1::2], material.seed)
        return {
            **audit.of_faces(model, material.photos(album), album.groups()),
            "boxes_on_scenes": len(others),
            "boxes_on_scenes_passing": float(np.mean(others >= 0.5)),
            "label_sigma_deg": np.degrees(model.label_sigma).tolist(),
            "label_sigma_slope": model.label_sigma_slope,
        }

    def stage_file(self, index: int, scouting: bool) -> Path:
        """Its name changes with all of the plan that the stage depends on."""
        upstream = replace(self.plan, stages=self.plan.stages[: index + 1])
        if scouting:
            upstream = replace(upstream, stages=(), scout_stages=upstream.scout_stages[: index + 1])
        name = hashlib.sha256(repr(upstream).encode()).hexdigest()[:12]
        return self.material.seeded / "stages" / f"{name}.npz"

    def _stages(self, scouting: bool) -> tuple[tuple[Stage, ...], tuple[Stage, ...]]:
        stages: tuple[Stage, ...] = ()
        em_stages: tuple[Stage, ...] = ()
        for index, stage in enumerate(self.plan.scout_stages if scouting else self.plan.stages):
            path = self.stage_file(index, scouting)
            if not path.exists():
                earlier = GllimModel(stages) if stages else None
                others = self.plan.no_face_share / (3 if scouting else 1)
                batches = self._sampler(scouting, index, stage.border).batches(
                    stage.error, others, earlier, stage.windows, clipped=not stages
                )
                _log.info("drawing samples for %s %d", "scout" if scouting else "stage", index + 1)
                samples = collect(stage, batches)
                _log.info("fitting it")
                GllimModel(fit_stage(stage, samples, self.material.seed)).save(path)
                del samples
            refined, em_only = GllimModel.load(path).stages
            stages, em_stages = (*stages, refined), (*em_stages, em_only)
        return stages, em_stages

    def _sampler(self, scouting: bool, stream: int, border: int = 0) -> Sampler:
        scenes, seed = self.material.backgrounds, self.material.seed * 100 + stream
        renders = self.material.renders()
        if scouting:
            return Sampler(renders, np.ones(len(renders)), Augmenter(scenes, seed, border))
        return Sampler(*self._everything, Augmenter(scenes, seed, border, Heads(renders)))

    @cached_property
    def _everything(self) -> tuple[Faces, Array]:
        """Photographs and renders, and each one's chance of being drawn."""
        material, (stages, _) = self.material, self._stages(scouting=True)
        _log.info("self-training")
        photos = Faces.join([material.photos(album) for album in material.training])
        photos = relabelled(GllimModel(stages, iterations=4), photos, material.seed)
        ages = np.concatenate([album.groups()["age"] for album in material.training])
        known, renders = np.isfinite(photos.poses[:, 0]), material.renders()
        from_behind = np.hypot(*renders.poses[:, :2].T) >= BACK_OF_HEAD  # no photograph shows these
        of_renders = (1 + from_behind) * self.plan.renders_a_photograph / len(renders)
        chances = np.append(balanced(photos.poses[known], ages[known]), of_renders)
        return Faces.join([photos[known], renders]), chances

    @cached_property
    def _held_out_scenes(self) -> list[Array]:
        """Every other one sets the face score's threshold, and the rest test it."""
        return [
            scene.grey for scene in self.material.scenes if scene.held_out and not scene.faces.size
        ]
