// The smallest useful program, for build and start-up times.
class Main {
    public static void main(String[] args) {
        System.out.println("Hello, world");
    }
}
