// A Go program whose stack the tests know. Its leaf sets up no frame pointer.
package main

//go:noinline
func leaf(turns int) (sum int) {
	for turn := 0; turn < turns; turn++ {
		sum += turn * turn
	}
	return sum
}

//go:noinline
func middle() int { return leaf(200_000_000) + 1 }

func main() { println(middle()) }
