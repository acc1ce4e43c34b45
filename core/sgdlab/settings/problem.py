"""Which data, which model and how much regularisation."""

from dataclasses import dataclass

from sgdlab.problems.model import Model
from sgdlab.problems.registry import MODELS, ModelSettings
from sgdlab.schema.group import setting
from sgdlab.schema.kinds import Choice, Flag, Names, Number, Text, Values, log_ticks

DATASETS = {
    "simulated": "Simulated",
    "breast-cancer": "Breast cancer",
    "diabetes": "Diabetes",
    "digits": "Handwritten digits",
    "penguins": "Palmer penguins",
    "iris": "Iris",
    "moons": "Two moons",
    "circles": "Two circles",
    "spirals": "Two spirals",
    "file": "Your own file",
}
SHAPES = ("moons", "circles", "spirals")
SPECIES = {name: name.capitalize() for name in ("setosa", "versicolor", "virginica")}
#: The model with which a target of three classes or more opens.
FOR_MANY_CLASSES = "softmax"
DECIMAL_MARKS = {"auto": "Automatic", "point": "Point: 1,234.5", "comma": "Comma: 1.234,5"}
#: How a file is read; then all the settings that belong to one particular file.
READING = ("header", "decimal", "missing", "numeric", "categorical", "left_out")
OF_THE_FILE = ("file", "digest", *READING, "target", "features", "positive")
SPECTRA = {"correlated": "From the correlation", "1/k": "Decays as 1/k", "1/k^2": "Decays as 1/k²"}


def _simulated_only(values: Values) -> str | None:
    return None if values["dataset"] == "simulated" else "real data come with their own rows and columns"


def _correlated_only(values: Values) -> str | None:
    return _simulated_only(values) or (None if values["spectrum"] == "correlated" else "the chosen spectrum sets it")


def _real_only(values: Values) -> str | None:
    return (
        "simulated data are used as drawn, with their own held-out rows" if values["dataset"] == "simulated" else None
    )


def _linear_only(values: Values) -> str | None:
    return _real_only(values) or (None if MODELS[values["model"]].convex else "a network has its own biases")


def _digits_only(values: Values) -> str | None:
    return _all_classes(values) if values["dataset"] == "digits" else "it belongs to the digits data set"


def _iris_only(values: Values) -> str | None:
    return (_all_classes(values) or _no_classes(values)) if values["dataset"] == "iris" else "it belongs to the irises"


def _shapes_only(values: Values) -> str | None:
    return None if values["dataset"] in SHAPES else "it belongs to the moons, circles and spirals"


def _all_classes(values: Values) -> str | None:
    return "this model fits all the classes" if MODELS[values["model"]].many_classes else None


def _no_classes(values: Values) -> str | None:
    return "this model has no classes" if MODELS[values["model"]].classifies is False else None


def _many_classes_only(values: Values) -> str | None:
    return _simulated_only(values) or (None if _all_classes(values) else "this model takes two classes, or a number")


def _file_only(values: Values) -> str | None:
    return None if values["dataset"] == "file" else "it belongs to your own file"


def _classes_only(values: Values) -> str | None:
    return _file_only(values) or _no_classes(values)


@dataclass(frozen=True, repr=False)
class ProblemSettings(ModelSettings):
    dataset: str = setting(
        Choice("simulated", "Data set", "Simulated rows, a real data set, or a file of your own.", options=DATASETS)
    )
    n: int = setting(
        Number(1000, "Rows n", "Number of training examples.", _simulated_only,
               low=1, high=1e8, integer=True, ticks=log_ticks(10, 100_000))
    )  # fmt: skip
    d: int = setting(
        Number(50, "Features d", "Number of weights to learn.", _simulated_only,
               low=1, high=1e5, integer=True, ticks=log_ticks(1, 1000))
    )  # fmt: skip
    spectrum: str = setting(
        Choice("correlated", "Spectrum", "How the eigenvalues of the features' covariance fall.", _simulated_only,
               options=SPECTRA)
    )  # fmt: skip
    corr: float = setting(
        Number(0.7, "Correlation", "Correlation of neighbouring features. More makes the valley narrower.",
               _correlated_only, low=0, high=0.9999, step=0.01)
    )  # fmt: skip
    noise: float = setting(
        Number(1.0, "Noise", "Standard deviation of the noise added to each target.", _simulated_only,
               low=0, high=1e6, ticks=(0, *log_ticks(0.01, 10)))
    )  # fmt: skip
    row_spread: float = setting(
        Number(0.0, "Uneven rows", "Scales each row by a log-normal factor of this spread, so the L_i differ.",
               _simulated_only, low=0, high=2, step=0.1)
    )  # fmt: skip
    column_spread: float = setting(
        Number(0.0, "Uneven features", "Spreads the features' scales over this many powers of ten.",
               _simulated_only, low=0, high=6, step=0.25)
    )  # fmt: skip
    support: int | None = setting(
        Number(None, "Nonzero true weights", "How many features the target depends on. They are spread evenly.",
               _simulated_only, low=1, high=1e5, integer=True, none="all", ticks=log_ticks(1, 1000))
    )  # fmt: skip
    classes: int = setting(
        Number(3, "Classes", "Each row belongs to the class with the highest noisy score.", _many_classes_only,
               low=2, high=100, integer=True, ticks=(*range(2, 11), 15, 20))
    )  # fmt: skip
    scatter: float = setting(
        Number(0.1, "Scatter", "Standard deviation of the points about their curves.", _shapes_only,
               low=0, high=1, step=0.025)
    )  # fmt: skip
    positive_species: str = setting(
        Choice("virginica", "Species labelled +1", "It is fitted against the other two.", _iris_only, options=SPECIES)
    )
    negative_digit: int = setting(
        Number(3, "Digit labelled −1", "One of the two digits to tell apart.", _digits_only,
               low=0, high=9, integer=True, step=1)
    )  # fmt: skip
    positive_digit: int = setting(
        Number(8, "Digit labelled +1", "The other digit.", _digits_only, low=0, high=9, integer=True, step=1)
    )
    file: str = setting(Text("", "File", "The name of your own file.", _file_only, longest=4096))
    digest: str = setting(Text("", "File digest", "Start of the file's SHA-256, which identifies it.", _file_only))
    header: int | None = setting(
        Number(None, "Header line", "The line that names the columns, or 0 if none does.", _file_only,
               low=0, high=1e6, integer=True, none="automatic")
    )  # fmt: skip
    decimal: str = setting(
        Choice("auto", "Decimal mark", "What stands before the decimals; the other mark then groups thousands.",
               _file_only, options=DECIMAL_MARKS)
    )  # fmt: skip
    missing: tuple[str, ...] = setting(
        Names((), "Missing-value codes", "More cells that mean no value, such as -999.", _file_only, most=100)
    )
    numeric: tuple[str, ...] = setting(
        Names((), "Number columns", "Columns to read as numbers, just as they are written.", _file_only)
    )
    categorical: tuple[str, ...] = setting(Names((), "Category columns", "Columns to read as categories.", _file_only))
    left_out: tuple[str, ...] = setting(Names((), "Columns left out", "Columns not to use at all.", _file_only))
    target: str = setting(Text("", "Target", "The column to predict. Default: the last one.", _file_only))
    features: tuple[str, ...] = setting(
        Names((), "Features", "The columns to predict from. Default: all but identifiers.", _file_only)
    )
    positive: str = setting(
        Text("", "Positive class", "Fit this class against all the others. Default: the larger of two labels.",
             _classes_only)
    )  # fmt: skip
    standardize: bool | None = setting(
        Flag(None, "Standardise features",
             "Give each column mean 0 and deviation 1 on the training rows. Automatic does not inflate indicators or "
             "nearly constant columns, and leaves a LIBSVM file as it is.", _real_only, none="automatic")
    )  # fmt: skip
    intercept: bool = setting(
        Flag(True, "Intercept", "Ridge: an unpenalised one, by centring. Else a constant column.", _linear_only)
    )
    holdout: float = setting(
        Number(0.0, "Held-out share", "Share of the rows kept out of training, to measure generalisation.", _real_only,
               low=0, high=0.9, step=0.05)
    )  # fmt: skip
    sort_rows: bool = setting(
        Flag(False, "Sort rows by target", "Store the rows in order of their target: the worst case for cyclic SGD.")
    )

    @property
    def model_type(self) -> type[Model]:
        """What data are prepared by. It leaves out a model's own settings, so that those never change the rows."""
        return MODELS[self.model]

    @property
    def usual_lam(self) -> str:
        """What λ is when it is not set."""
        return f"{usual:g}" if (usual := self.model_type.usual_lam) else "1/√n"

    @property
    def quadratic(self) -> bool:
        return self.model_type.convex and self.model_type.least_curvature == self.model_type.most_curvature
