name: minesweeper
url: https://raw.githubusercontent.com/yandex-research/heterophilous-graphs/a431395582e929d88271309716bea4fe24ce6318/data
timeout: 10   # seconds of silence before a download is tried again
scaling: none # as published; rows, standard, auto
