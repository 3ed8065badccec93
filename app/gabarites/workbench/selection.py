"""Which subjects are selected."""

from collections.abc import Iterable

from gabarites.scene.subject import SceneSubj


class Selection:
    """The selected subjects. One that has been removed drops out, and comes back if that is undone."""

    def __init__(self) -> None:
        self._subject: SceneSubj | None = None
        self._partner: SceneSubj | None = None
        self._companions: list[SceneSubj] = []

    @property
    def subject(self) -> SceneSubj | None:
        """The subject that was selected last, which the panel describes."""
        return self._subject if self._subject and self._subject.alive else None

    @property
    def partner(self) -> SceneSubj | None:
        """The subject against which it is explained, or None for whichever is nearest."""
        return self._partner if self._partner and self._partner.alive else None

    @property
    def subjects(self) -> list[SceneSubj]:
        """All the selected subjects, with `subject` last."""
        if self.subject is None:
            return []
        return [*(each for each in self._companions if each.alive), self.subject]

    def select(
        self,
        subject: SceneSubj | None,
        partner: SceneSubj | None = None,
        companions: Iterable[SceneSubj] = (),
    ) -> None:
        """Select this subject and its companions, in place of all others."""
        self._subject = subject
        self._partner = None if partner is subject else partner
        self._companions = [each for each in companions if each is not subject]

    def click(self, subject: SceneSubj | None, adds: bool = False, pairs: bool = False) -> None:
        """Select as a click does. If it `adds` the subject is toggled, and if it `pairs` made the partner."""
        if adds and subject:
            self.toggle(subject)
        elif pairs and self.subject:
            self.select(self.subject, subject)
        else:
            self.select(subject)

    def toggle(self, subject: SceneSubj) -> None:
        """Add a subject to the selection, or take it out if it is in."""
        chosen = self.subjects
        if subject in chosen:
            chosen.remove(subject)
        else:
            chosen.append(subject)
        self.select(chosen[-1] if chosen else None, None, chosen)
