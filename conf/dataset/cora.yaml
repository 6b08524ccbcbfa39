name: cora
url: https://github.com/kimiyoung/planetoid/raw/master/data
timeout: 10  # seconds of silence before a download is tried again
scaling: rows  # as published; standard, none, auto
