def lowest(view):
    return view.playable[0]
