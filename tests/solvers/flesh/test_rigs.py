"""Attachment, and pins that follow a rig."""

import numpy as np
import pytest

import pliant
from pliant import Hook, InputError, Keys, Mesh, SolveError
from pliant.geometry.rotations import rotation_matrix
from pliant.model.model import build_model
from pliant.scene.keys import blend_at
from tests.final_scenes import block, body, crosses, sheet, straight, where
from tests.flesh_scenes import (
    WEIGHTLESS,
    bar,
    bent,
    both_solvers,
    elbow,
    flesh,
    painted,
    repeats_from_a_state,
    start,
    track,
)
from tests.scenes import G, ball, box

LIMB, SIZE = bar(), 0.4
FLEX = elbow(LIMB, [(1, 0), (9, 70)])
SHOVE = Keys([(1, (0, 0, 0)), (5, (0, 0.2, 0))])


def lags(poses, rig):
    """The furthest that a vertex is from the rig on each frame."""
    wanted = [blend_at(rig, frame) for frame in range(1, len(poses) + 1)]
    return np.linalg.norm(poses - wanted, axis=2).max(axis=1)


@both_solvers
def test_a_limb_follows_its_rig_as_closely_as_its_stiffness_says(solver):
    def lag(stiffness):
        limb = flesh(deform=FLEX, attach_stiffness=Keys([(1, stiffness)]))
        return lags(track(start(solver, limb, **WEIGHTLESS), 12), FLEX).max() / SIZE

    exact, tight, loose, off = map(lag, (1, 0.9, 0.5, 0))
    assert exact < 0.01 < tight < loose < 0.2
    assert off > 0.5


@both_solvers
@pytest.mark.parametrize("substeps", [8, 40])
def test_flesh_swings_as_a_damped_spring_at_any_substep_count(solver, substeps):
    cube = flesh(box((0.1,) * 3), resolution=0.1, young=1e3, attach_stiffness=0.3)
    heights = track(start(solver, cube, substeps=substeps), 40)[:, :, 2].mean(axis=1)
    rate, ratio, t = 25 * 0.3 / 0.7, 0.3, np.arange(41) / 24
    turn = rate * np.sqrt(1 - ratio**2)
    swing = np.exp(-ratio * rate * t) * (np.cos(turn * t) + ratio * rate / turn * np.sin(turn * t))
    assert heights == pytest.approx(G / rate**2 * (swing - 1), abs=0.04 * G / rate**2)


@both_solvers
@pytest.mark.parametrize("kind", ["cage", "solid", "cloth", "rod"])
def test_every_soft_kind_lags_overshoots_and_settles(solver, kind):
    thing = body(kind, location=SHOVE, attach_stiffness=0.4)
    y = track(start(solver, thing, **WEIGHTLESS), 40)[:, :, 1].mean(axis=1)
    assert y[2] < 0.085 and y.max() > 0.21
    assert y[-1] == pytest.approx(0.2, abs=2e-4)


@both_solvers
def test_a_posed_rig_starts_from_its_pose_with_no_jolt(solver):
    pose = Keys([(-5, LIMB.vertices), (0, bent(LIMB, 60))])
    limb = flesh(deform=pose, attach_stiffness=0.3, location=(3, 0, 0))
    poses = track(start(solver, limb, **WEIGHTLESS), 5) - (3, 0, 0)
    assert abs(poses - bent(LIMB, 60)).max() < 2e-5


@both_solvers
@pytest.mark.parametrize("follows", [True, False])
def test_a_capes_pins_move_as_far_as_their_bone_or_stay_nailed(solver, follows):
    mesh = sheet((0.4, 0.4))
    collar, metre = where(mesh, lambda x, y, z: x > 0.19), np.array([1, 0, 0])
    bone = Keys([(1, mesh.vertices), (13, mesh.vertices + metre)])
    rigged = {"pins_follow": True} if follows else {"attach_stiffness": 0.05}
    poses = track(start(solver, body("cloth", mesh, pins=collar, deform=bone, **rigged)), 14)
    moved = poses[:, collar] - mesh.vertices[collar]
    assert moved[[6, 14]] == pytest.approx(
        np.multiply.outer([[0.5], [1]], metre * follows) + 0 * moved[:2], abs=2e-5
    )
    assert poses[:, :, 2].min() < -0.1  # The rest hangs.


@both_solvers
def test_three_hooks_part_and_the_rest_follows_elastically(solver):
    mesh = bar((0.3, 0.3, 0.05), (12, 12, 2))
    corners = np.array([(0.15, 0.15), (-0.15, 0.15), (0, -0.15)])
    regions = [
        where(mesh, lambda x, y, z, c=c: np.hypot(x - c[0], y - c[1]) < 0.04) for c in corners
    ]
    shifts = [(0.06, 0.03, 0), (-0.06, 0.03, 0), (0, -0.06, 0.03)]

    def moves(hooked):
        hooks = [
            Hook(pins=pins, location=Keys([(1, (0, 0, 0)), (9, shift)]))
            for pins, shift in zip(regions, shifts, strict=True)
        ]
        held = {"hooks": hooks} if hooked else {"pins": np.concatenate(regions)}
        poses = track(start(solver, flesh(mesh, damping=30, **held), **WEIGHTLESS), 20)
        return poses[-1] - poses[0]

    moved = moves(True)
    for pins, shift in zip(regions, shifts, strict=True):
        assert abs(moved[pins] - shift).max() < 1e-5
    between = where(mesh, lambda x, y, z: (abs(x - 0.075) < 1e-6) & (y > 0.149))
    assert 0.015 < moved[between, 0].min() <= moved[between, 0].max() < 0.045
    assert abs(moves(False)).max() < 1e-6


FINE = bar((0.4, 0.1, 0.1), (40, 10, 10))
HELD = {
    "end": where(FINE, lambda x, y, z: x > 0.165),
    "ring": where(FINE, lambda x, y, z: abs(x - 0.17) < 1e-6),
    "vertex": where(FINE, lambda x, y, z: (abs(x - 0.17) + abs(y - 0.01) < 1e-6) & (z > 0)),
}


@both_solvers
@pytest.mark.parametrize("held", HELD)
def test_pins_follow_a_rig_that_moves_nothing_else_though_a_cell_straddles_their_rim(solver, held):
    pins, hooked = HELD[held], FINE.vertices.copy()
    hooked[pins] += (0.1, 0, 0.3)
    rig = Keys([(1, FINE.vertices), (13, hooked)])
    limb = flesh(FINE, resolution=0.05, pins=pins, pins_follow=True, deform=rig, air_drag=20)
    moved = track(start(solver, limb, **WEIGHTLESS), 13)[-1]
    assert abs(moved[pins] - hooked[pins]).max() < 1e-4
    near = np.linalg.norm(FINE.vertices[:, None] - FINE.vertices[pins], axis=2).min(axis=1) < 0.011
    assert abs(moved - FINE.vertices - (0.1, 0, 0.3))[near].max() < 0.01


@pytest.mark.parametrize("held", HELD)
def test_the_cells_of_pins_turn_with_a_rig_that_turns_all_the_mesh(held):
    limb = flesh(FINE, resolution=0.05, pins=HELD[held], pins_follow=True)
    posed, turn = build_model(pliant.Scene(bodies=[limb])).bodies[0], rotation_matrix((30, 70, -50))
    assert posed.posed(FINE.vertices @ turn + 2) == pytest.approx(
        posed.discrete.positions @ turn + 2
    )


@both_solvers
def test_painted_attachment_leaves_the_rest_to_hang(solver):
    weights = painted(LIMB, lambda x, y, z: 1.0 * (x < 0))
    poses = track(start(solver, flesh(attach_stiffness=1, attach_weights=weights, damping=30)), 15)
    drop = (poses[0] - poses[-1])[:, 2]
    assert abs(drop[LIMB.vertices[:, 0] < -0.08]).max() < 2e-4
    assert drop[LIMB.vertices[:, 0] > 0.19].min() > 0.03


@both_solvers
@pytest.mark.parametrize("floor", ["ground", "collider"])
def test_contact_has_the_last_word(solver, floor):
    dip = Keys([(1, (0, 0, 0.11)), (7, (0, 0, 0.07))])
    bodies = [flesh(ball(0.1), location=dip, attach_stiffness=1)]
    bodies += [body("collider", box((1, 1, 1)), "floor", location=(0, 0, -0.5))] * (
        floor != "ground"
    )
    simulation = start(solver, *bodies, ground=floor == "ground")
    heights = track(simulation, 12)[-1, :, 2]
    assert -0.002 < heights.min() < 0.002  # The rig has it at -0.03.
    assert heights.max() == pytest.approx(0.17, abs=0.002)
    assert solver == "live" or not crosses(simulation)


@both_solvers
def test_quasistatic_flesh_takes_each_pose_with_no_swing(solver):
    def path(**world):
        limb = flesh(location=SHOVE, attach_stiffness=0.3)
        return track(start(solver, limb, **WEIGHTLESS, **world), 8)[:, :, 1].mean(axis=1)

    wanted = [SHOVE.at(frame)[1] for frame in range(1, 10)]
    assert path(quasistatic=True) == pytest.approx(wanted, abs=1e-4)
    assert abs(path() - wanted).max() > 0.03


@both_solvers
def test_a_rigged_run_repeats_from_a_state(solver):
    weights = painted(LIMB, lambda x, y, z: np.clip(-5 * x, 0, 1))
    limb = flesh(deform=FLEX, attach_stiffness=0.4, pin_weights=weights, pins_follow=True)
    assert repeats_from_a_state(start(solver, limb))


@pytest.mark.parametrize("mesh", [box((0.4, 0.3, 0.2)), ball(0.2, 24), block(divisions=(4, 4, 4))])
def test_every_node_follows_a_turn_and_a_change_of_size_exactly(mesh):
    scene = pliant.Scene(bodies=[flesh(mesh, resolution=0.05)], solver="final")
    form, turn = build_model(scene).bodies[0].discrete, 1.3 * rotation_matrix((30, 170, -50))
    assert form.posed(mesh.vertices @ turn + 2) == pytest.approx(
        form.positions @ turn + 2, abs=1e-5
    )
    assert form.blend(np.full(len(mesh.vertices), 0.7)) == pytest.approx(0.7)


def test_a_mirrored_and_scaled_body_follows_its_rig():
    placed = {"scale": (-2, 1, 1), "rotation": (0, 0, 90), "resolution": 0.025}
    simulation = start("live", flesh(deform=FLEX, attach_stiffness=1, **placed))
    wanted = bent(LIMB, 70) * (-2, 1, 1) @ rotation_matrix((0, 0, 90)).T
    assert abs(track(simulation, 9)[-1] - wanted).max() < 0.008


@both_solvers
def test_a_rig_that_cannot_be_followed_is_named_and_nothing_is_lost(solver):
    simulation = start(solver, flesh(deform=FLEX, attach_stiffness=1))
    transforms = pliant.Pose.at(simulation.scene.bodies[0], 2).transforms
    for vertices, cause in ((LIMB.vertices[1:], "topology"), (np.nan * LIMB.vertices, "number")):
        with pytest.raises(SolveError, match=f'frame 2, body "it".*{cause}'):
            simulation.step(pliant.Inputs({}, [{}], {"it": pliant.Pose(transforms, vertices)}))
    assert lags(track(simulation, 3), FLEX).max() < 0.01 * SIZE


def test_animation_that_nothing_follows_is_refused():
    with pytest.raises(InputError, match="attach_stiffness or pins_follow"):
        flesh(deform=FLEX)
    with pytest.raises(InputError, match="Key its deform instead"):
        flesh(scale=Keys([(1, 1), (2, 2)]), attach_stiffness=1)
    with pytest.raises(InputError, match="topology changes"):
        body("rod", deform=Keys([(1, Mesh(straight().vertices))]), pins_follow=True)
    with pytest.raises(InputError, match=r'body "it".*starts with no rig'):
        start("live", flesh()).step(pliant.Inputs({}, [{"attach_stiffness": 0.5}]))
