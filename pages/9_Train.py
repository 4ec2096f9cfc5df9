"""Make a preset from a spreadsheet."""

from mmice.training.background import Background
from mmice.ui import train_form, train_progress, widgets

widgets.header("train")
background = Background()
if status := background.status():
    train_progress.follow(background, status[0])
else:
    train_form.ask(background)
