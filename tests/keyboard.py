"""A scripted keyboard for windows on SDL's dummy driver."""

from kerasrl.experiments.viewing.window import Window

next_event, show = Window.next_event, Window.show


def press(monkeypatch, *script):
    """Posts one entry each time the window finds no event, and closes it after the last.

    An entry is a function to call, or keys: "left" is a tap, "+left" a press, "-left" a release.
    Returns the pictures shown.
    """
    import pygame

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.quit()
    entries, shown = iter(script), []

    def post(entry):
        if entry is None:
            pygame.event.post(pygame.event.Event(pygame.QUIT))
        elif callable(entry):
            entry()
        for word in entry.split() if isinstance(entry, str) else ():
            code = pygame.key.key_code(word.lstrip("+-"))
            for kind, skipped_by in ((pygame.KEYDOWN, "-"), (pygame.KEYUP, "+")):
                if word[0] != skipped_by:
                    pygame.event.post(pygame.event.Event(kind, key=code))

    def scripted(self, wait=0):
        event = next_event(self)
        if event is None:
            post(next(entries, None))
        return event

    monkeypatch.setattr(Window, "next_event", scripted)
    monkeypatch.setattr(Window, "show", lambda self, x: (shown.append(x), show(self, x)))
    monkeypatch.setattr(Window, "tick", lambda self: None)
    return shown
