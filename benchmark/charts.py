def draw_scoreboard(a,b): pass
