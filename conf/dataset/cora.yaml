name: cora
url: https://github.com/kimiyoung/planetoid/raw/master/data
timeout: 10  # seconds of silence before a download is tried again
scaling: ${by:${problem.name},rows,{links:none}}  # as published; standard, none, auto
