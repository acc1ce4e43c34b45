"""Lets results show themselves in a notebook. What draws them loads only when one asks."""

lazy from sgdlab.present import notebook


class Displayed:
    __slots__ = ()

    def _repr_html_(self) -> str:
        return notebook.html(self)
