# The originals scale over all rows, test rows included. That leaks, and is kept only so that the
# two reference presets compare with published figures. Their runs carry the tag `leak`.
defaults: [one_hot, _self_]

fit_on_all_rows: true
