# Four rolling pieces of food.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 1000
    passMark: 3
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 2, y: 0, z: 20}
      rotations: [90]
    - !Item
      name: GoodGoalMultiBounce
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
