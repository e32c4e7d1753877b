import matplotlib
import matplotlib.pyplot as plt
import pytest
from sklearn.datasets import make_moons

from skteach import OmniscientTeacherSGD, TeachingSetSelector

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="session")
def moons():
    return make_moons(500, noise=0.2, random_state=0)


@pytest.fixture(scope="session")
def selector(moons):
    return TeachingSetSelector(random_state=0).fit(*moons)


@pytest.fixture(scope="session")
def teacher(moons):
    return OmniscientTeacherSGD(max_iter=40, tol=0, random_state=0).fit(*moons)


@pytest.fixture
def render_strings(monkeypatch):
    """Return a function that renders a figure and returns its strings, excluding mathtext."""

    def render_figure(figure):
        strings = set()

        def draw_text(self, gc, x, y, s, prop, angle, ismath=False, mtext=None):
            if not ismath:
                strings.add(s.lstrip("\N{ZERO WIDTH SPACE}"))

        monkeypatch.setattr(type(figure.canvas.get_renderer()), "draw_text", draw_text)
        figure.canvas.draw()
        return strings

    return render_figure


@pytest.fixture
def assert_legend_does_not_overlap():
    """Return an assertion that a legend is inside the figure, and overlaps no axes or x label."""

    def check_legend(ax):
        figure = ax.figure.figure
        figure.draw_without_rendering()
        box = ax.get_legend().get_window_extent()
        assert all(figure.bbox.contains(*corner) for corner in box.corners())
        assert not any(box.overlaps(axes.bbox) for axes in figure.axes)
        assert not box.overlaps(ax.xaxis.get_tightbbox())
        assert ax.bbox.height > box.height

    return check_legend
