// Sorts a table of players by six different orders, again and again. Arguments: players, seasons.
import java.util.ArrayList;
import java.util.List;

final class Player {
    int id, goals, assists, fouls, minutes;

    Player(int id) { this.id = id; }
}

class Main {
    static int then(int order, Player a, Player b) { return order != 0 ? order : a.id - b.id; }

    static int digest(int sum, List<Player> players) {
        for (Player player : players) sum = sum * 31 + player.id;
        return sum;
    }

    public static void main(String[] args) {
        int count = Integer.parseInt(args[0]), seasons = Integer.parseInt(args[1]), seed = 1, sum = 0;
        var players = new ArrayList<Player>();
        for (int id = 0; id < count; id++) players.add(new Player(id));
        for (int season = 0; season < seasons; season++) {
            for (Player player : players) {
                seed = seed * 1664525 + 1013904223;
                player.goals += seed >>> 27;
                player.assists += seed >>> 22 & 31;
                player.fouls += seed >>> 17 & 31;
                player.minutes += seed >>> 6 & 2047;
            }
            players.sort((a, b) -> then(b.goals - a.goals, a, b));
            sum = digest(sum, players);
            players.sort((a, b) -> then(b.assists - a.assists, a, b));
            sum = digest(sum, players);
            players.sort((a, b) -> then(a.fouls - b.fouls, a, b));
            sum = digest(sum, players);
            players.sort((a, b) -> then(b.goals + b.assists - a.goals - a.assists, a, b));
            sum = digest(sum, players);
            players.sort((a, b) -> then(b.minutes - a.minutes, a, b));
            sum = digest(sum, players);
            players.sort((a, b) -> a.id - b.id);
        }
        System.out.println(Integer.toUnsignedString(sum));
    }
}
