filter: single_param
