module odd

go 1.16
