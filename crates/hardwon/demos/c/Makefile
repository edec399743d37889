CFLAGS = -O2 -Wall

primes: main.o primes.o

tests: tests.o primes.o

check: tests
	./tests

.PHONY: check
