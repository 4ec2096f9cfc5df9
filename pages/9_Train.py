"""Make a preset from a spreadsheet."""

from mmice.errors import InputError
from mmice.training.background import Background
from mmice.ui import train_form, train_progress, visitor, widgets

widgets.header("train")
background = Background(visitor.own_folder())
try:
    status = background.status()
except InputError as error:
    train_progress.damaged(background, error)
else:
    if status:
        train_progress.follow(background, status[0])
    else:
        train_form.ask(background)
