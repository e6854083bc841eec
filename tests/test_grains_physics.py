"""Growth and coarsening against closed-form laws. Every path gives the same bits, so one serves."""

import numpy as np
import pytest
from scipy import ndimage

from vicinal import coarsen, grain_stats, grow, nucleate


def radii(neighborhood, steps, axes, seeds):
    """In many directions, how far the mean of several grains reaches."""
    a = np.pad(np.ones([1] * axes, np.uint32), steps + 2)
    mean = sum(grow(a, steps, neighborhood=neighborhood, seed=s) for s in range(seeds)) / seeds
    rays = np.random.default_rng(1).normal(size=(axes, 400))
    rays = np.column_stack([rays, np.tri(axes).T])
    rays /= np.linalg.norm(rays, axis=0)
    points = steps + 2 + rays[..., None] * np.arange(0.05, 1.8 * steps, 0.1)
    return 0.1 * ndimage.map_coordinates(mean, points, order=1).sum(1)


def test_round_grains_are_round():
    found = radii("round", 200, 2, 20)
    assert found.max() / found.min() < 1.06
    found = radii("moore", 200, 2, 1)
    assert found.max() / found.min() == pytest.approx(1.41, abs=0.01)


def test_round_grains_in_a_volume_are_round():
    found = radii("round", 60, 3, 6)
    assert found.max() / found.min() < 1.08


@pytest.mark.parametrize(
    ("shape", "count", "rate", "exponent"),
    [
        ((1500, 1500), 1000, 0, 2),
        ((160,) * 3, 300, 0, 3),
        ((1500, 1500), 0, 1e-5, 3),
        ((240,) * 3, 0, 4e-7, 4),
    ],
)
def test_the_filled_share_follows_avramis_law(shape, count, rate, exponent):
    shares = []
    options = {"boundary": "periodic", "nucleation_rate": rate}
    grow(
        nucleate(shape, count), seed=1, callback=lambda a: shares.append((a > 0).mean()), **options
    )
    shares = np.array(shares)
    fits = (shares > 0.05) & (shares < 0.95)
    time = np.arange(1, len(shares) + 1) + 0.5
    slope = np.polyfit(np.log(time[fits]), np.log(-np.log1p(-shares[fits])), 1)[0]
    assert slope == pytest.approx(exponent, abs=0.15)


def test_the_radius_grows_as_the_root_of_time_and_grains_have_six_sides():
    state = nucleate((768, 768), 768 * 768)
    times = [0, 200, 400, 800, 1600, 3200]
    found = []
    for start, end in zip(times, times[1:], strict=False):  # noqa: RUF007
        state = coarsen(state, end - start, boundary="periodic", seed=1, first_step=start)
        stats = grain_stats(state, boundary="periodic")
        found.append(np.sqrt(stats["size"] / np.pi).mean())
        assert stats["neighbors"].mean() == pytest.approx(6, abs=0.1)
    assert np.polyfit(np.log(times[1:]), np.log(found), 1)[0] == pytest.approx(0.5, abs=0.05)


def test_a_disc_loses_area_at_a_rate_that_does_not_depend_on_its_radius():
    y, x = np.mgrid[-75:75, -75:75]
    rates = []
    for radius in (20, 40, 60):
        discs = np.tile(1 + (x * x + y * y <= radius**2), (8, 8))
        early = coarsen(discs, 40, boundary="periodic", seed=radius)
        late = coarsen(early, 200, boundary="periodic", seed=radius, first_step=40)
        rates.append(((early == 2).sum() - (late == 2).sum()) / 200 / 64)
    assert rates == pytest.approx([np.mean(rates)] * 3, rel=0.1)
    assert min(rates) > 0.5


@pytest.mark.parametrize(("shape", "sweeps"), [((256, 256), 4000), ((48, 48, 48), 300)])
def test_the_pinned_grain_size_falls_as_the_share_of_particles_rises(shape, sweeps):
    start = nucleate(shape, np.prod(shape))
    draws = np.random.default_rng(1).random(shape)
    sizes = []
    for share in (0, 0.01, 0.04, 0.16) if len(shape) == 2 else (0, 0.08, 0.16, 0.32):
        end = coarsen(np.ma.array(start, mask=draws < share), sweeps, boundary="periodic", seed=1)
        sizes.append(grain_stats(end, boundary="periodic")["size"].mean())
    assert (np.divide(sizes[1:], sizes[:-1]) < 0.8).all()


def test_particles_stop_the_growth_at_a_size_that_goes_as_the_root_of_their_share():
    """In a plane the pinned radius is proportional to 1/√f, for a share f."""
    draws = np.random.default_rng(1).random((256, 256))
    options = {"kT": 0, "boundary": "periodic", "zero": "inert", "seed": 1}
    shares, areas = [0.01, 0.03, 0.09], []
    for share in shares:
        early = coarsen(nucleate(draws.shape, draws.size) * (draws >= share), 4000, **options)
        late = coarsen(early, 4000, first_step=4000, **options)
        areas.append(grain_stats(late)["size"].mean())
        assert areas[-1] == pytest.approx(grain_stats(early)["size"].mean(), rel=0.05)
    assert np.polyfit(np.log(shares), np.log(areas), 1)[0] / 2 == pytest.approx(-0.5, abs=0.1)


def test_calls_with_no_seed_coarsen_as_much_as_one_call():
    state = start = nucleate((500, 500), 500 * 500)
    for _ in range(100):
        state = coarsen(state, 1, boundary="periodic")
    once = coarsen(start, 100, boundary="periodic")
    assert len(np.unique(state)) == pytest.approx(len(np.unique(once)), rel=0.2)
