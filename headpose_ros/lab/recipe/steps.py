"""From the open sources to the two shipped files. A finished step is not done again."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from headpose_ros.arrays import Array
from headpose_ros.estimators.correction import GllimModel, Stage
from headpose_ros.estimators.sflpf import SflpfModel
from headpose_ros.lab.recipe import audit, plan
from headpose_ros.lab.recipe.faces import SIDE_M, Faces
from headpose_ros.lab.recipe.material import Material
from headpose_ros.lab.recipe.samples import Sampler, balanced
from headpose_ros.lab.recipe.self_training import relabelled
from headpose_ros.lab.recipe.stages import StagePlan, collect, fit_stage, with_midpoint
from headpose_ros.lab.recipe.staging import Studio
from headpose_ros.training.sflpf import fit_sflpf
from headpose_ros.training.sflpf_poses import discrete_poses


class Recipe:
    def __init__(self, material: Material) -> None:
        self.material = material

    def gllim(self) -> GllimModel:
        x, y, z = self.material.canonical.sellion.tolist()
        model = replace(
            self._stages(plan.STAGES, scouting=False),
            iterations=plan.ITERATIONS,
            side_m=SIDE_M,
            sellion_m=(x, y, z),
            label_sigma=self.material.bias.sigma,
        )
        scores = audit.held_out(model, self._held_out[1]).scores
        return with_midpoint(model, scores)

    def sflpf(self) -> SflpfModel:
        settings = plan.SFLPF
        source = self._sampler(False, len(plan.STAGES)).patches(
            settings.features.size, settings.margin, plan.SFLPF_ERROR, 0
        )
        drawn = [(patches[0], rows[0]) for patches, rows in islice(source, plan.SFLPF_SAMPLES)]
        patches, responses = (np.array(column) for column in zip(*drawn, strict=True))
        is_face = np.isfinite(responses[:, 0])
        classes, poses = discrete_poses(responses[is_face, :2])
        return fit_sflpf(
            patches[is_face], classes, poses, settings, response="swing", corrected=True
        )

    def audit(self, model: GllimModel) -> dict[str, Any]:
        paths, faces = self._held_out
        errors, scores = audit.held_out(model, faces)
        others = audit.scores_of_other_things(model, self.material.seed)
        labels = self.material.sources.fairface / "fairface_label_val.csv"
        return {
            "held_out_faces": len(faces),
            "rotation_error_against_teacher_deg": float(errors.mean()),
            "count_and_error_deg_by_group": audit.by_group(errors, paths, labels),
            "other_boxes": len(others),
            "others_passing_where_97_percent_of_faces_do": float(
                np.mean(others >= np.quantile(scores, 0.03))
            ),
            "others_scoring_above_half": float(np.mean(others > 0.5)),
            "label_sigma_deg": np.degrees(model.label_sigma).tolist(),
        }

    def _stages(self, plans: Sequence[StagePlan], scouting: bool) -> GllimModel:
        stages: list[Stage] = []
        for index, stage in enumerate(plans):
            name = hashlib.sha256(repr((stage, scouting)).encode()).hexdigest()[:12]
            path = self.material.seeded / "stages" / f"{name}.npz"
            if not path.exists():
                scout = self._scout if not scouting and stage is plans[-1] else None
                source = self._sampler(scouting, index).patches(
                    stage.hog.size, stage.margin, stage.error, plan.NO_FACE_SHARE, scout
                )
                fitted = fit_stage(stage, collect(stage, source), self.material.seed)
                GllimModel((fitted,)).save(path)
            stages += GllimModel.load(path).stages
        return GllimModel(tuple(stages), iterations=len(stages) + 2)

    def _sampler(self, scouting: bool, stream: int) -> Sampler:
        studio = Studio(self.material.scenes, self.material.seed * 100 + stream)
        if scouting:
            renders = self.material.renders()
            return Sampler(renders, np.ones(len(renders)), studio)
        return Sampler(*self._everything, studio)

    @cached_property
    def _scout(self) -> GllimModel:
        return self._stages(plan.SCOUT_STAGES, scouting=True)

    @cached_property
    def _everything(self) -> tuple[Faces, Array]:
        """Photographs and renders, and each one's chance of being drawn."""
        material = self.material
        photos = Faces.join([material.photos(album) for album in material.training])
        photos = relabelled(self._scout, photos, material.seed)
        photos, renders = photos[np.isfinite(photos.poses[:, 0])], material.renders()
        evenly = np.full(len(renders), plan.RENDERS_A_PHOTOGRAPH / len(renders))
        return Faces.join([photos, renders]), np.append(balanced(photos.poses), evenly)

    @cached_property
    def _held_out(self) -> tuple[list[Path], Faces]:
        album = self.material.sources.fairface_album("val")
        faces = self.material.photos(album)
        rows = np.flatnonzero(np.isfinite(faces.poses[:, 0]))
        return [album.paths[row] for row in rows], faces[rows]
