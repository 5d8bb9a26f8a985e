module actiond

go 1.26
