package main

func Example() {
	main()
	// Output: 0.6, and under 0.9 with chance 0.975
}
