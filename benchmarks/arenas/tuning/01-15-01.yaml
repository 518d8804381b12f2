# Tiny food along the fences, and bad goals.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 1000
    passMark: 1
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: -1, y: 0, z: 2}
      - !Vector3 {x: -1, y: 0, z: 38}
      - !Vector3 {x: 2, y: 0, z: -1}
      sizes:
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
      - !Vector3 {x: 0.5, y: 0.5, z: 0.5}
    - !Item
      name: BadGoal
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
