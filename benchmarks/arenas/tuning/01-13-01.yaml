# Three rolling pieces of food.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 2
    items:
    - !Item
      name: GoodGoalMultiBounce
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
