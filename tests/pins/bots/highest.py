def highest(view):
    return view.playable[-1]
