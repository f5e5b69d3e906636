module linclass

go 1.27
